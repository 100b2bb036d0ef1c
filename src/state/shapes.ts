/** A tree of key lists, which finds what belongs to an object's keys without joining them into a string. */
export class ShapeNode<T> {
  value: T | undefined = undefined;
  // Most nodes have one child, and most objects are like the one before.
  private lastKey = "";
  private last: ShapeNode<T> | undefined = undefined;
  private children: Map<string, ShapeNode<T>> | undefined = undefined;

  find(keys: readonly string[]): ShapeNode<T> {
    let node: ShapeNode<T> = this;
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i]!;
      node = node.last !== undefined && node.lastKey === key ? node.last : node.turnTo(key);
    }
    return node;
  }

  private turnTo(key: string): ShapeNode<T> {
    if (this.last) this.children ??= new Map([[this.lastKey, this.last]]);
    let child = this.children?.get(key);
    if (!child) {
      child = new ShapeNode();
      this.children?.set(key, child);
    }
    this.lastKey = key;
    this.last = child;
    return child;
  }
}
