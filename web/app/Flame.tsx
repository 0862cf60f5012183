import type { ProfileData } from "../flame/data";
import { type PeriodPicker, ProfileView } from "../flame/ProfileView";
import { apiUrl, useResource } from "../shared/api";
import { Loaded } from "../shared/Loaded";
import type { ViewProps } from "./recording";
import { parseSpan, spanText } from "./timeline/data";

export function FlameView({ base, params, setParams }: ViewProps) {
  const profile = useResource<ProfileData>(apiUrl(`${base}/profile`));
  const period = parseSpan(params.get("period"));
  const periods: PeriodPicker = {
    period,
    profile: useResource(period && apiUrl(`${base}/profile`, { ...period })),
    onPick: (picked) => setParams({ period: picked ? spanText(picked) : "", zoom: "" }),
  };
  return (
    <div class="page wide">
      <Loaded resource={profile} what="Adding up stacks">
        {(data) => <ProfileView {...{ data, periods, params, setParams }} />}
      </Loaded>
    </div>
  );
}
