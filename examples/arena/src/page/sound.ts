// Each sound is one oscillator that slides through some pitches and fades.
import { type GameEvent, RING_RADIUS } from "../rules/state.ts";

const SOUNDS: Record<GameEvent["kind"], { wave: OscillatorType; hertz: number[]; seconds: number; volume: number }> = {
  shot: { wave: "square", hertz: [880, 220], seconds: 0.1, volume: 0.025 },
  hit: { wave: "sawtooth", hertz: [220, 50], seconds: 0.16, volume: 0.09 },
  dash: { wave: "triangle", hertz: [160, 640], seconds: 0.2, volume: 0.12 },
  parry: { wave: "sine", hertz: [1400, 2100], seconds: 0.18, volume: 0.1 },
  bump: { wave: "sine", hertz: [260, 520, 390], seconds: 0.2, volume: 0.12 },
  star: { wave: "triangle", hertz: [660, 880, 1320, 1760], seconds: 0.45, volume: 0.14 },
  out: { wave: "sawtooth", hertz: [520, 140, 30], seconds: 0.8, volume: 0.12 },
  spawn: { wave: "sine", hertz: [220, 660], seconds: 0.3, volume: 0.06 },
  won: { wave: "triangle", hertz: [392, 392, 523, 523, 659, 659, 784, 784], seconds: 1.4, volume: 0.25 },
};

let audio: AudioContext | undefined;
let isOn = true;

// Browsers allow sound only once the player has done something.
for (const name of ["pointerup", "keydown"]) {
  addEventListener(name, () => {
    audio ??= new AudioContext();
    void audio.resume();
  });
}

/** Returns whether it is on now. */
export function toggleSound(): boolean {
  isOn = !isOn;
  return isOn;
}

/** Returns a function that cuts the sound short. */
export function playSound({ kind, x }: GameEvent): () => void {
  if (!isOn || audio?.state !== "running") return () => {};
  const { wave, hertz, seconds, volume } = SOUNDS[kind];
  const now = audio.currentTime;
  const tone = new OscillatorNode(audio, { type: wave });
  const loudness = new GainNode(audio);
  const side = new StereoPannerNode(audio, { pan: Math.max(-1, Math.min(1, x / RING_RADIUS / 2)) });
  tone.frequency.setValueCurveAtTime(hertz, now, seconds);
  loudness.gain.setValueAtTime(volume, now).exponentialRampToValueAtTime(0.002, now + seconds);
  tone.connect(loudness).connect(side).connect(audio.destination);
  tone.start(now);
  tone.stop(now + seconds);
  return () => side.disconnect();
}
