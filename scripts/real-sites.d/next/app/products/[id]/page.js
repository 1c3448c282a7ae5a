import { notFound } from 'next/navigation';

// loading.js has been sent with status 200 by the time that the lookup fails.
export default async function Product({ params }) {
  const { id } = await params;
  await new Promise((resolve) => setTimeout(resolve, 300));
  if (id !== 'kettle') {
    notFound();
  }
  return <h1>A kettle</h1>;
}
