import { seedDefaultLayout } from '#libs/pipeline/workflows/layouts';
import type { StartService } from '#libs/platform/service/service';
import { previewHandlers } from '../previews/handlers.js';
import { attachmentHandlers } from './attachments.js';
import { layoutHandlers } from './layouts.js';

export const startContent: StartService = async (context) => {
  const { db } = context;
  await seedDefaultLayout(db);
  return { handlers: [...layoutHandlers(context), ...attachmentHandlers(db), ...previewHandlers(context)] };
};
