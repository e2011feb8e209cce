import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nginxRoutes } from '#libs/contracts/gateway';
import { PROJECT_ROOT } from '#libs/testing/stack';
import './write-client-routes.js';

writeFileSync(join(PROJECT_ROOT, 'infra/gateway/routes.conf'), nginxRoutes());
