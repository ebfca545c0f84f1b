let count = 0;
process.on("message", (message) => {
  if (message === "count") process.send(count, () => process.disconnect());
  count++;
});
