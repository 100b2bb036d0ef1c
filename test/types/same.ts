type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** Compiles only if the two types are identical. */
export declare function same<A, B>(...proof: Equal<A, B> extends true ? [] : [never]): void;
