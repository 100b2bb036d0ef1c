import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** Writes a self-signed certificate for a host name, and its key, into a folder. */
export function makeCertificate(folder: string, name: string) {
  const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const kind = ["-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2"];
  const subject = ["-subj", `/CN=${name}`, "-addext", `subjectAltName=DNS:${name}`];
  execFileSync("openssl", ["req", ...kind, ...subject, "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key };
}
