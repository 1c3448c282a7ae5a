import { Hydrated } from './hydrated';

export const metadata = { title: 'Shop', icons: { icon: 'data:,' } };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <main>{children}</main>
        <Hydrated />
      </body>
    </html>
  );
}
