import { Router, urlencoded } from 'express';
import { hashKey, liveKeyByHash } from '#libs/http/api-keys';
import { requireSameOrigin, startSession } from '#libs/http/session';
import type { Context } from '#libs/service/service';
import { BOARD_PATH } from './queue-board.js';

const page = (complaint = '') => `<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Belfry</title>
<form method="post" action="/console/sign-in" style="font: 1rem system-ui; max-width: 22rem; margin: 20vh auto">
<h1>Belfry</h1><p role="alert">${complaint}</p>
<label>API key <input name="key" type="password" required autofocus></label> <button>Sign in</button>
</form></html>`;

export const signInPages = ({ db, vault }: Context): Router =>
  Router()
    .get('/console', (_request, response) => void response.send(page()))
    .post('/console/sign-in', urlencoded({ limit: '2kb' }), async (request, response) => {
      requireSameOrigin(request);
      const { key } = (request.body ?? {}) as { key?: unknown };
      const hash = hashKey(typeof key === 'string' ? key.trim() : '');
      if (!(await liveKeyByHash(db, hash)))
        return void response.status(401).send(page('That key is unknown or has been revoked.'));
      startSession(vault, response, hash);
      response.redirect(303, BOARD_PATH);
    });
