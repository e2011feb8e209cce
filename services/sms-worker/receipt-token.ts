// Aliyun and Tencent Cloud do not sign their callbacks, so the address that they are given holds a secret.
import { z } from 'zod';
import { isSameSecret } from '#libs/platform/runtime/same-secret';

export const receiptToken = z
  .string()
  .regex(/^[\w-]{24,}$/, 'must be 24 or more letters and digits; make one with: openssl rand -hex 24')
  .optional();

export const hasToken = (url: string, token: string | undefined) =>
  token !== undefined && isSameSecret(new URL(url).searchParams.get('token') ?? '', token);
