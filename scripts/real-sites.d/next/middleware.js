import { NextResponse } from 'next/server';

// A stranger gets the login page in place, with status 200, for any file.
export function middleware(request) {
  if (!request.cookies.has('session')) {
    return NextResponse.rewrite(new URL('/login', request.url));
  }
}

export const config = { matcher: '/files/:path*' };
