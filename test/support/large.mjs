/** The options of a test that works at a limit's full size, or tries every case. `npm test` leaves it to `npm run test:runtimes`. */
export const LARGE = { tags: ["large"] };
