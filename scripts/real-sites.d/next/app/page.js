import Image from 'next/image';
import Link from 'next/link';

export default function Home() {
  return (
    <>
      <h1>Home</h1>
      <Image src="/Photo.png" alt="" width={32} height={32} priority />
      <Link href="/about">About</Link> <Link href="/users/Ada">Ada</Link>{' '}
      <Link href="/search?q=tea&page=2">Search</Link> <Link href="/files/Report">Report</Link>
    </>
  );
}
