import { type FakeReply, HttpFake, type Received } from './http-fake.js';

/** Serves a holiday-cn file with one holiday, for any year. */
export class CalendarMirror extends HttpFake<number> {
  protected read({ url }: Received) {
    return { message: Number(/\d{4}/.exec(url)?.[0]) };
  }

  protected success(year: number): FakeReply {
    return {
      status: 200,
      body: { year, days: [{ name: "New Year's Day", date: `${year}-01-01`, isOffDay: true }] },
    };
  }
}
