import { serveExample } from '../demo-app/backend.mjs';

await serveExample(import.meta.url, {
  port: 4200,
  users: [{ id: 'demo-mei', name: 'Mei', timezone: Intl.DateTimeFormat().resolvedOptions().timeZone }],
});
