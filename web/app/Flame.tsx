import { type Annotator, AnnotatorContext } from "../flame/Annotated";
import type { ProfileData } from "../flame/data";
import { type PeriodPicker, ProfileView } from "../flame/ProfileView";
import { apiUrl, request, useResource } from "../shared/api";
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
  const annotator: Annotator = {
    has: () => true,
    load: (name, dump, signal) =>
      request(apiUrl(`${base}/annotations`, { function: name, dump: dump + 1 }), { signal }),
  };
  return (
    <div class="page wide">
      <Loaded resource={profile} what="Adding up stacks">
        {(data) => (
          <AnnotatorContext.Provider value={annotator}>
            <ProfileView {...{ data, periods, params, setParams }} />
          </AnnotatorContext.Provider>
        )}
      </Loaded>
    </div>
  );
}
