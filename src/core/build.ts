/** The build for browsers sets each to 0, which drops what it guards. An enum, because its members are inlined. */
export enum Build {
  /** `Build.NodeCode > 0` guards code that works only with Node's built-in modules. */
  NodeCode = 1,
  /** `Build.ShortCuts > 0` guards a quicker way to the same result, for which a browser's bundle has no room. */
  ShortCuts = 2,
}
