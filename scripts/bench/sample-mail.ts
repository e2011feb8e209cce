export const SAMPLE_SENDER = 'Shop <shop@example.com>';
export const MAIL_CONNECTIONS = 20;

const SMALL_PRINT =
  'You can change the delivery address until the parcel reaches your local depot, and return anything within 30 days.';

/** Given values it is a mail, and given Liquid tags it is the step that makes the same mail. */
export const sampleMail = (name: string, order: string) => ({
  subject: `Order ${order} has shipped, ${name}`,
  text: `Hi ${name},\n\nOrder ${order} is on its way: https://shop.example.com/o/${order}\n\n${SMALL_PRINT}\n`,
  html: `<html><body style="font-family:sans-serif"><h1>Hi ${name},</h1>
<p>Order <a href="https://shop.example.com/o/${order}">${order}</a> is on its way.</p>
${`<p style="color:#555">${SMALL_PRINT}</p>\n`.repeat(6)}</body></html>`,
});
