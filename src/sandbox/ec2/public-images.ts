import type { Image } from "@aws-sdk/client-ec2";
import { digest } from "../../core/data.ts";
import { DAY } from "../context.ts";
import type { Context } from "../service.ts";

/** An image that AWS or Canonical publishes, and where Parameter Store names it. */
interface PublicImage {
  readonly image: Image & { ImageId: string };
  readonly parameters: Readonly<Record<string, string>>;
}

interface Entry {
  readonly name: string;
  readonly architecture: "x86_64" | "arm64";
  readonly idParameter: string;
  readonly others?: Readonly<Record<string, string>>;
  readonly owner?: string;
  readonly windows?: boolean;
  /** Device names with their GiB. The first is the root. */
  readonly disks: readonly (readonly [string, number])[];
}

const MINORS = [32, 33, 34, 35, 36, 37];
const ARCHITECTURES = ["x86_64", "arm64"] as const;
const LAST_AL2_BUILD = "20251120";
const FIRST_BUILD = Date.UTC(2026, 11, 15);
/** Linux images come out this often, and the old ones stay. */
const LINUX_EVERY = 30 * DAY;
/** After four months AWS makes a Windows image private. Here the next one comes out on that day. */
const WINDOWS_LASTS = 121 * DAY;

/** As in `20261215`, for the nth Linux build. */
const dayOf = (nth: number) => new Date(FIRST_BUILD + nth * LINUX_EVERY).toISOString().slice(0, 10).replaceAll("-", "");
const bottlerocketRelease = (nth: number) => `1.${62 + nth}.0-5a1c9e3d`;

function amazonLinux(minor: number, nth: number): Entry[] {
  const entry = (path: string, name: string, architecture: Entry["architecture"], build: string): Entry => {
    const base = `eks/optimized-ami/1.${minor}/${path}`;
    const image = `${name}-1.${minor}-v${build}`;
    return {
      name: image,
      architecture,
      idParameter: `${base}/recommended/image_id`,
      others: Object.fromEntries(
        ["recommended", image].map((it) => [`${base}/${it}/release_version`, `1.${minor}.0-${build}`]),
      ),
      disks: [["/dev/xvda", 20]],
    };
  };
  const al2023 = ARCHITECTURES.flatMap((arch) =>
    ["standard", "nvidia", ...(arch === "x86_64" ? ["neuron"] : [])].map((variant) =>
      entry(`amazon-linux-2023/${arch}/${variant}`, `amazon-eks-node-al2023-${arch}-${variant}`, arch, dayOf(nth)),
    ),
  );
  if (minor > 32 || nth) return al2023;
  const al2 = ["", "-gpu", "-arm64"].map((variant) =>
    entry(
      `amazon-linux-2${variant}`,
      `amazon-eks${variant}-node`,
      variant === "-arm64" ? "arm64" : "x86_64",
      LAST_AL2_BUILD,
    ),
  );
  return [...al2023, ...al2];
}

const bottlerocket = (minor: number, nth: number): Entry[] =>
  ["", "-nvidia", "-fips", "-nvidia-fips"].flatMap((variant) =>
    ARCHITECTURES.map((architecture): Entry => {
      const base = `bottlerocket/aws-k8s-1.${minor}${variant}/${architecture}`;
      const release = bottlerocketRelease(nth);
      return {
        name: `bottlerocket-aws-k8s-1.${minor}${variant}-${architecture.replace("arm64", "aarch64")}-v${release}`,
        architecture,
        idParameter: `${base}/latest/image_id`,
        others: Object.fromEntries(["latest", release].map((it) => [`${base}/${it}/image_version`, release])),
        disks: [
          ["/dev/xvda", 2],
          ["/dev/xvdb", 20],
        ],
      };
    }),
  );

const windows = (minor: number, build: string): Entry[] =>
  [2019, 2022, ...(minor >= 35 ? [2025] : [])].flatMap((year) =>
    ["Core", "Full"].map((edition): Entry => {
      const name = `Windows_Server-${year}-English-${edition}-EKS_Optimized-1.${minor}`;
      return {
        name: `${name}-${build}`,
        architecture: "x86_64",
        idParameter: `ami-windows-latest/${name}/image_id`,
        windows: true,
        disks: [["/dev/sda1", 50]],
      };
    }),
  );

const ubuntu = (minor: number, nth: number): Entry[] =>
  ["22.04", "24.04", ...(minor >= 35 ? ["26.04"] : [])].flatMap((release) =>
    ["eks", "eks-pro"].flatMap((product) =>
      ARCHITECTURES.map((architecture): Entry => {
        const arch = architecture.replace("x86_64", "amd64");
        const disk = release === "22.04" ? "gp2" : "gp3";
        return {
          name: `ubuntu-${product}/k8s_1.${minor}/images/hvm-ssd/ubuntu-${release}-${arch}-server-${dayOf(nth)}`,
          architecture,
          idParameter: `canonical/ubuntu/${product}/${release}/1.${minor}/stable/current/${arch}/hvm/ebs-${disk}/ami-id`,
          owner: "099720109477",
          disks: [["/dev/sda1", 20]],
        };
      }),
    ),
  );

function publish(region: string, entry: Entry, released: number): PublicImage {
  const ImageId = `ami-0${digest(`${region} ${entry.name}`, 16)}`;
  const parameters = Object.entries({ [entry.idParameter]: ImageId, ...entry.others });
  return {
    parameters: Object.fromEntries(parameters.map(([name, value]) => [`/aws/service/${name}`, value])),
    image: {
      ImageId,
      Name: entry.name,
      Architecture: entry.architecture,
      OwnerId: entry.owner ?? "602401143452",
      ImageOwnerAlias: "amazon",
      Public: true,
      State: "available",
      CreationDate: new Date(released).toISOString(),
      Platform: entry.windows ? ("windows" as Image["Platform"]) : undefined,
      PlatformDetails: entry.windows ? "Windows" : "Linux/UNIX",
      RootDeviceType: "ebs",
      RootDeviceName: entry.disks[0]?.[0],
      BlockDeviceMappings: entry.disks.map(([DeviceName, VolumeSize]) => ({
        DeviceName,
        Ebs: { VolumeSize, VolumeType: "gp3", DeleteOnTermination: true, Encrypted: false },
      })),
    },
  };
}

const published = new Map<string, readonly PublicImage[]>();

type Place = Pick<Context, "region" | "now">;

/** Newest first. They follow from the region and the time, so none of it needs to be kept in the state. */
export function publicImages({ region, now }: Place): readonly PublicImage[] {
  const age = Math.max(now - FIRST_BUILD, 0);
  const windowsDay = FIRST_BUILD + age - (age % WINDOWS_LASTS);
  const builds = Math.floor(age / LINUX_EVERY) + 1;
  const key = `${region} ${windowsDay} ${builds}`;
  const release = (entries: (minor: number) => Entry[], day: number) =>
    MINORS.flatMap(entries).map((it) => publish(region, it, day));
  const linux = (nth: number) =>
    release(
      (minor) => [amazonLinux, bottlerocket, ubuntu].flatMap((it) => it(minor, nth)),
      FIRST_BUILD + nth * LINUX_EVERY,
    );
  const build = new Date(windowsDay).toISOString().slice(0, 10).replaceAll("-", ".");
  const images = published.get(key) ?? [
    ...release((minor) => windows(minor, build), windowsDay),
    ...Array.from({ length: builds }, (_, back) => linux(builds - 1 - back)).flat(),
  ];
  published.set(key, images);
  return images;
}

export const publicParameter = (place: Place, name: string): string | undefined =>
  publicImages(place).find(({ parameters }) => Object.hasOwn(parameters, name))?.parameters[name];
