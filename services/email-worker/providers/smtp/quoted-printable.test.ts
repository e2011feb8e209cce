import { QuotedPrintable } from './quoted-printable.js';

it('encodes each text as if there had been none before it', () => {
  const encoder = new QuotedPrintable();
  const texts = ['a=1\r\nHi Mei \r\nend', 'a=1\r\nHi Zoë\r\nend', 'a=1', 'new\r\na=1\r\nHi Zoë\r\nend\r\n'];
  expect(texts.map((text) => encoder.encode(text))).toEqual([
    'a=3D1\r\nHi Mei=20\r\nend',
    'a=3D1\r\nHi Zo=C3=AB\r\nend',
    'a=3D1',
    'new\r\na=3D1\r\nHi Zo=C3=AB\r\nend\r\n',
  ]);
});
