// What crosses between two programs in the compatibility matrices.

export const outgoing = () => [
  { a: [1, "€"], when: new Date(5) },
  new TypeError("plain"),
  new Error("outer", { cause: new RangeError("inner") }),
  Buffer.from([1, 2]),
];

export const summary = ([object, plain, caused, data]) => ({
  object: JSON.stringify(object),
  plain: String(plain),
  caused: `${caused} <- ${caused.cause}`,
  data: `${Buffer.isBuffer(data) ? "Buffer" : data.constructor.name} ${[...data]}`,
});

export const expected = ({ causes, buffers }) => ({
  object: '{"a":[1,"€"],"when":"1970-01-01T00:00:00.005Z"}',
  plain: "TypeError: plain",
  caused: `Error: outer <- ${causes ? "RangeError: inner" : undefined}`,
  data: `${buffers ? "Buffer" : "Uint8Array"} 1,2`,
});

/** A child's part: sends the four values, then a summary of the four it gets. */
export function childPart(send) {
  const received = [];
  for (const value of outgoing()) send(value);
  return (message) => {
    if (received.push(message) === 4) send(summary(received));
  };
}

/** A parent's part. `done` is called once both summaries are known. */
export function parentPart(send, done) {
  const received = [];
  for (const value of outgoing()) send(value);
  return (message) => {
    if (received.push(message) === 5) done({ parentGot: summary(received), childGot: message });
  };
}
