import { digest } from "../../core/data.ts";
import { ref } from "../../model/ref.ts";
import { type Part, resource } from "../../model/resource.ts";
import { type Group, regionalName } from "./group.ts";

/** The type and the key itself. The comment after them is left out, so that editing it recycles no node. */
const PUBLIC_KEY = /^\s*((?:ssh|ecdsa)-\S+)\s+([A-Za-z0-9+/]+=*)(?=\s|$)/;

/** The key pair that a group's nodes accept. One that we import is named by its content, so groups share it. */
export function sshKey(group: Group): Part & { readonly keyName?: string } {
  const { ctx, spec, path } = group;
  const { allow, publicKeyName, publicKey: written, publicKeyPath: file = "" } = spec.ssh;
  if (!allow) return { resources: [] };
  if (publicKeyName) return { resources: [], keyName: publicKeyName };

  const text = written ?? ctx.publicKeys[file];
  const publicKey = PUBLIC_KEY.exec(text ?? "")
    ?.slice(1)
    .join(" ");
  if (text === undefined && ctx.facts.online) {
    group.report("ssh", {
      id: "ssh-key-missing",
      severity: "error",
      message: `allows SSH with the key in ${file}, which cannot be read.`,
      fix: "Correct ssh.publicKeyPath, or give ssh.publicKey or ssh.publicKeyName instead.",
    });
  } else if (text !== undefined && !publicKey) {
    // It may be the private key, so it is neither shown nor sent.
    group.report("ssh", {
      id: "ssh-key-invalid",
      severity: "error",
      message: `has no OpenSSH public key in ${written ? "ssh.publicKey" : file}.`,
      fix: "Use the one line of a .pub file, which starts with ssh-ed25519 or ssh-rsa.",
    });
  }
  const label = `ssh-${digest(publicKey ?? file, 12)}`;
  const name = regionalName(ctx, label);
  const more = { tags: ctx.spec.metadata.tags, known: { name }, path: [...path, "ssh"] };
  const pair = resource("keyPair", label, { name, publicKey }, more);
  return { resources: [pair], keyName: ref(pair.key, "name") };
}
