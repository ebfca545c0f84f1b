/**
 * `Build.NodeCode > 0` guards code that works only with Node's built-in modules. The build for browsers sets it to 0,
 * which drops that code from their bundles. An enum, because its members are inlined.
 */
export enum Build {
  NodeCode = 1,
}
