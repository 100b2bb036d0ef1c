/** How a router maps and filters. A naive one lets an early datagram from outside take the port it was about to use. */
export const KINDS = [
  "full cone",
  "address-restricted",
  "port-restricted",
  "naive",
  "symmetric",
  "UDP blocked",
] as const;
export type Kind = (typeof KINDS)[number];

/** The whole nftables ruleset of a router whose interfaces are `wan` and `lan`. `ports` is a range to map to. */
export function ruleset(kind: Kind, ports?: string): string {
  const isCone = kind === "full cone" || kind === "address-restricted";
  const when = (condition: boolean, rule: string) => (condition ? rule : "");
  const remembered = "flags dynamic,timeout; timeout 2m; size 65535;";
  const knownSender = when(kind === "address-restricted", "ip saddr . udp dport @seen");
  return `
    flush ruleset
    table ip nat {
      map owner { type inet_service : ipv4_addr; ${remembered} }
      set seen { type ipv4_addr . inet_service; ${remembered} }
      chain pre {
        type nat hook prerouting priority dstnat;
        ${when(isCone, `iifname "wan" meta l4proto udp ${knownSender} dnat to udp dport map @owner`)}
      }
      chain post {
        type nat hook postrouting priority srcnat;
        ${when(ports !== undefined, `oifname "wan" meta l4proto udp masquerade to :${ports}`)}
        oifname "wan" masquerade ${when(kind === "symmetric", "fully-random")}
      }
    }
    table inet firewall {
      chain in {
        type filter hook input priority filter;
        ${when(kind !== "naive", 'iifname "wan" ct state new drop')}
      }
      chain thru {
        type filter hook forward priority filter;
        ${when(kind === "UDP blocked", "meta l4proto udp drop")}
        iifname "wan" ct state new ct status & dnat == 0 drop
      }
    }
    table ip nat {
      chain learn {
        type filter hook forward priority filter;
        ${when(isCone, 'iifname "lan" meta l4proto udp update @owner { udp sport : ip saddr }')}
        ${when(isCone, 'iifname "lan" meta l4proto udp update @seen { ip daddr . udp sport }')}
      }
    }`;
}
