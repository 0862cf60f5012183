import type { ProfileData } from "../flame/data";
import { ProfileView } from "../flame/ProfileView";
import { apiUrl, useResource } from "../shared/api";
import { Loaded } from "../shared/Loaded";
import type { ViewProps } from "./recording";

export function FlameView({ base, params, setParams }: ViewProps) {
  const profile = useResource<ProfileData>(apiUrl(`${base}/profile`));
  const shown = {
    measure: params.get("measure") ?? undefined,
    dump: params.has("dump") ? Number(params.get("dump")) + 1 : undefined,
  };
  return (
    <div class="page wide">
      <Loaded resource={profile} what="Adding up stacks">
        {(data) => (
          <ProfileView {...{ data, params, setParams }}>
            <a class="button" href={apiUrl(`${base}/folded`, shown)} download>
              Folded stacks
            </a>
          </ProfileView>
        )}
      </Loaded>
    </div>
  );
}
