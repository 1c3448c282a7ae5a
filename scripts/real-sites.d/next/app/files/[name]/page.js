export default async function File({ params }) {
  const { name } = await params;
  return <h1>File {name}</h1>;
}
