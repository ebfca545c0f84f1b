export async function drain(iterable) {
  const values = [];
  for await (const value of iterable) values.push(value);
  return values;
}

export const first = async (iterable) => (await iterable[Symbol.asyncIterator]().next()).value;
