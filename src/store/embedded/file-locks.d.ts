declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on an open file, unless another descriptor has one. Closing the descriptor releases it. */
  export function tryLock(descriptor: number): boolean;
}
