import { once } from "node:events";
import { createServer } from "node:http";
import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import axios from "axios";
import { afterAll, expect, test } from "vitest";
import { z as zod4 } from "zod";
import { z as zod3 } from "zod3";
import { createCodec, deserialize, serialize } from "../../src/rich.ts";
import { failure } from "../support/files.mjs";

const server = createServer((_, response) => {
  response.writeHead(404, { "content-type": "application/xml" });
  response.end("<Error><Code>NoSuchKey</Code><Message>gone</Message></Error>");
}).listen(0, "127.0.0.1");
await once(server, "listening");
const endpoint = `http://127.0.0.1:${server.address().port}`;
afterAll(() => server.close().closeAllConnections());

test("axios", async () => {
  const bytes = serialize(await failure(axios.get(endpoint, { proxy: false })));
  expect(bytes.length).toBeLessThan(16_000);
  expect(deserialize(bytes)).toBeInstanceOf(Error);
  expect(deserialize(bytes)).toMatchObject({ code: "ERR_BAD_REQUEST", response: { status: 404 } });
});

test.each([undefined, () => "left out"])("the AWS SDK, with onUncloneable: %s", async (onUncloneable) => {
  const credentials = { accessKeyId: "KEY-ID", secretAccessKey: "SECRET-KEY", sessionToken: "SECRET-TOKEN" };
  const client = new S3Client({
    endpoint,
    region: "us-east-1",
    forcePathStyle: true,
    credentials,
    defaultsMode: "standard",
  });
  const error = await failure(client.send(new GetObjectCommand({ Bucket: "b", Key: "k" })));
  const omitted = [];
  const bytes = createCodec({ onUncloneable, onOmitted: (path) => omitted.push(path) }).serialize(error);
  expect(deserialize(bytes)).toMatchObject({ name: "NoSuchKey", $metadata: { httpStatusCode: 404 } });
  expect(Buffer.from(bytes).toString("latin1")).not.toMatch(/SECRET|KEY-ID/);
  expect(omitted).toEqual(["value.$response"]);
});

test.each([
  [3, zod3],
  [4, zod4],
])("Zod %i", (_, z) => {
  const { error } = z.object({ id: z.number(), kind: z.union([z.string(), z.null()]) }).safeParse({ id: "x", kind: 1 });
  const copy = deserialize(serialize(error));
  expect([copy instanceof Error, copy.name, copy.message]).toEqual([true, "ZodError", error.message]);
  expect(JSON.stringify(copy.issues.map(({ code, path, message }) => [code, path, message]))).toBe(
    JSON.stringify(error.issues.map(({ code, path, message }) => [code, path, message])),
  );
});
