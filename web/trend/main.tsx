/** The dashboard of `sonde trend serve`. */
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import "../shared/theme.css";
import { useLoaded } from "../shared/api";
import { Empty } from "../shared/controls";
import { useAddress } from "../shared/hooks";
import { ErrorNotice, Loaded } from "../shared/Loaded";
import { plural } from "../shared/units";
import {
  type Check,
  forgetToken,
  hasToken,
  loadCheck,
  loadSeries,
  rememberToken,
  type Series,
} from "./data";
import { scopeOf } from "./figures";
import { type Address, SeriesPage } from "./SeriesPage";
import "./trend.css";

function SignIn({ wasRefused, onDone }: { wasRefused: boolean; onDone: () => void }) {
  const [token, setToken] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    rememberToken(token);
    setToken("");
    onDone();
  };
  return (
    <Empty title="This server needs a token">
      Enter a token for reading. This browser will remember it.
      <form class="toolbar" onSubmit={submit}>
        <input
          type="password"
          aria-label="Token"
          pattern=" *[!-~]+ *"
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
      <ErrorNotice error={wasRefused ? "The server does not know that token." : undefined} />
    </Empty>
  );
}

/** Checks one series after another, so that a long list does not swamp the server. */
function useVerdicts(all: Series[]): Map<number, Check["verdict"]> {
  const [verdicts, setVerdicts] = useState(new Map<number, Check["verdict"]>());
  useEffect(() => {
    (async () => {
      for (const { id } of all) {
        const check = await loadCheck(id).catch(() => undefined);
        if (check) setVerdicts((known) => new Map(known).set(id, check.verdict));
      }
    })();
  }, [all]);
  return verdicts;
}

function SignOut() {
  const signOut = () => {
    forgetToken();
    location.reload();
  };
  return hasToken() ? (
    <button type="button" class="plain link sign-out" onClick={signOut}>
      Sign out
    </button>
  ) : null;
}

function factsOf(series: Series): string[] {
  return [...series.labels.split(","), scopeOf(series)].filter(Boolean);
}

function SeriesView({ series, ...address }: Address & { series: Series }) {
  const check = useLoaded(`${series.id}`, () => loadCheck(series.id));
  return (
    <>
      <header class="toolbar">
        <h1>{series.name}</h1>
        <span class="muted">
          {[...factsOf(series), plural(series.run_count, "run")].join(" · ")}
        </span>
      </header>
      <Loaded resource={check} what="Looking for changes">
        {(value) => <SeriesPage key={value.id} check={value} {...address} />}
      </Loaded>
    </>
  );
}

function Dashboard({ all, first }: { all: Series[]; first: Series }) {
  const [params, setParams] = useAddress();
  const asked = params.get("series");
  const series = asked === null ? first : all.find(({ id }) => id === Number(asked));
  const verdicts = useVerdicts(all);
  return (
    <div class="trends">
      <nav aria-label="Series">
        <h1>Trends</h1>
        {all.map((each) => (
          <a key={each.id} href={`#series=${each.id}`} aria-current={each === series}>
            <span class="series-name">{each.name}</span>
            <span class={`badge ${verdicts.get(each.id)}`}>{verdicts.get(each.id)}</span>
            <span class="muted">{factsOf(each).join(" · ")}</span>
          </a>
        ))}
        <SignOut />
      </nav>
      <main>
        {series ? (
          <SeriesView {...{ series, params, setParams }} />
        ) : (
          <Empty title="There is no such series">
            The address names series {asked}, which is not here. Choose one from the list.
          </Empty>
        )}
      </main>
    </div>
  );
}

function Page() {
  const series = useLoaded("", loadSeries);
  if (series.error?.startsWith("the token is"))
    return <SignIn wasRefused={hasToken()} onDone={series.reload} />;
  return (
    <Loaded resource={series} what="Loading the series">
      {(all) =>
        all[0] ? (
          <Dashboard all={all} first={all[0]} />
        ) : (
          <Empty title="No runs yet">
            <code>
              sonde trend add --server {location.origin} --series nightly --commit ID RECORDING
            </code>
            <SignOut />
          </Empty>
        )
      }
    </Loaded>
  );
}

render(<Page />, document.body.appendChild(document.createElement("div")));
