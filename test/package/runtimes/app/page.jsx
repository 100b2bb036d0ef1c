"use client";
import { useEffect } from "react";
import { showScreens } from "../screens.js";

export default function Page() {
  useEffect(showScreens, []);
  return null;
}
