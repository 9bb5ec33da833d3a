import { type Dict, fitName } from "../core/data.ts";
import { must } from "../core/error.ts";
import type { LeaseStore } from "../engine/lease.ts";
import { type Owner, ownerId } from "../model/ownership.ts";
import type { Aws } from "./aws.ts";
import { tagList, tagMap, tagSpecs } from "./tags.ts";

const LEASE_TAG = "keelson:lease";
const HOLDER_TAG = "keelson:holder";
const BEAT_TAG = "keelson:beat";

const leaseName = ({ type, name }: Owner): string => fitName(`keelson-lease-${type}-${name}`, 128);

/**
 * A launch template makes a good lease: it is free, its name is unique, and it is deleted by id. It has the user's tags
 * too, since an organisation's policy may demand them of all that is created.
 */
export function leaseStore(aws: Aws, owner: Owner, userTags: Dict = {}): LeaseStore {
  const name = leaseName(owner);
  return {
    async read() {
      const reply = await aws.find("ec2:DescribeLaunchTemplates", { LaunchTemplateNames: [name] });
      const [template] = reply?.LaunchTemplates ?? [];
      const tags = tagMap(template?.Tags);
      if (!template || tags[LEASE_TAG] !== ownerId(owner)) return undefined;
      return {
        id: must(template.LaunchTemplateId, "a template id"),
        holder: tags[HOLDER_TAG] ?? "",
        beat: Number(tags[BEAT_TAG]) || 0,
      };
    },
    async create(holder, beat) {
      const tags = {
        ...userTags,
        [LEASE_TAG]: ownerId(owner),
        [HOLDER_TAG]: holder.slice(0, 256),
        [BEAT_TAG]: String(Math.round(beat)),
      };
      const { LaunchTemplate } = await aws.call("ec2:CreateLaunchTemplate", {
        LaunchTemplateName: name,
        // EC2 wants at least one setting.
        LaunchTemplateData: { Monitoring: { Enabled: false } },
        TagSpecifications: tagSpecs("launch-template", tags),
      });
      return must(LaunchTemplate?.LaunchTemplateId, "a template id");
    },
    async renew(id, beat) {
      await aws.call("ec2:CreateTags", { Resources: [id], Tags: tagList({ [BEAT_TAG]: String(Math.round(beat)) }) });
    },
    async remove(id) {
      await aws.call("ec2:DeleteLaunchTemplate", { LaunchTemplateId: id });
    },
  };
}
