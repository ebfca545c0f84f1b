import * as rich from "../../dist/rich.js";
import { checkSlices } from "../support/slice-checks.mjs";

console.log(JSON.stringify(await checkSlices(rich)));
