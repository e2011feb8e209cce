// The yardstick for email: a nodemailer pool and nothing else. Each SIGUSR2 sends one round.
import { createTransport } from 'nodemailer';
import { parseConnectionUrl } from 'nodemailer/lib/shared';
import { inParallel } from './bench.js';
import { MAIL_CONNECTIONS, SAMPLE_SENDER, sampleMail } from './sample-mail.js';

const [url = '', count] = process.argv.slice(2);
const transport = createTransport({
  ...parseConnectionUrl(url),
  pool: true,
  maxConnections: MAIL_CONNECTIONS,
});
let sent = 0;

function sendOne() {
  const number = sent++;
  const to = { name: `Buyer ${number}`, address: `bare${number}@example.com` };
  return transport.sendMail({ from: SAMPLE_SENDER, to, ...sampleMail(to.name, String(number)) });
}

// Twice the pool's width, so that no connection waits for its next mail.
process.on('SIGUSR2', () => void inParallel(Number(count), MAIL_CONNECTIONS * 2, sendOne));
setInterval(() => undefined, 60_000);
console.log('ready');
