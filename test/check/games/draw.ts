export default function draw(state: { flash: number }): void {
  state.flash = 1; // flash
}
