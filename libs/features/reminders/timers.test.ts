import { updateTimers } from './timers.js';

describe('storing new times', () => {
  it.each([
    ['a time within the window', [9000, 5000], 5000, 1],
    ['any time, if no window is given', [9000], undefined, 1],
    ['only times beyond the window', [5001, 9000], 5000, 0],
    ['a timer that has nothing left', [null], undefined, 0],
  ])('wakes the schedulers only if they have a job to add: %s', async (_, dueTimes, windowEnd, wakeUps) => {
    const topics = [];
    const tx = { execute: () => Promise.resolve(), announce: (topic) => topics.push(topic) };
    const timers = dueTimes.map((dueAt, reminderId) => ({ reminderId, userId: '', dueAt }));
    await updateTimers(tx, timers, windowEnd);
    expect(topics).toEqual(Array(wakeUps).fill('rearm:reminders'));
  });
});
