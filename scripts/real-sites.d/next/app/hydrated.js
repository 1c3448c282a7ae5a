'use client';
import { useEffect } from 'react';

// Marks the document once links navigate on the client.
export function Hydrated() {
  useEffect(() => {
    document.documentElement.dataset.hydrated = 'yes';
  }, []);
  return null;
}
