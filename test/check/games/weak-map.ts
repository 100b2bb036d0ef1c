import { defineGame } from "lockstride";

const heat = new WeakMap<object, number>();

export default defineGame({
  name: "weak-map",
  version: "1",
  setup: () => ({ gun: { shots: 0 } }),
  step({ gun }) {
    heat.set(gun, (heat.get(gun) ?? 0) + 1);
    if (heat.get(gun)! % 70 === 0) gun.shots++; // shots
  },
});
