/** The self-contained page of `sonde flame`: the profile is in the document. */
import { render } from "preact";
import "../shared/theme.css";
import { useAddress } from "../shared/hooks";
import { type Annotator, AnnotatorContext } from "./Annotated";
import type { ProfileData } from "./data";
import { ProfileView } from "./ProfileView";

function annotatorOf({ annotations }: ProfileData): Annotator | undefined {
  const names = new Set(annotations?.map(({ name }) => name));
  return annotations && { has: (name) => names.has(name), load: async () => annotations };
}

function Page({ data }: { data: ProfileData }) {
  const [params, setParams] = useAddress();
  return (
    <main class="flame-page">
      <header>
        <h1 class="clip">{data.title}</h1>
        <span class="muted">Sonde</span>
      </header>
      {data.notes.map((note) => (
        <p key={note} class="notice">
          {note}
        </p>
      ))}
      <ProfileView data={data} params={params} setParams={setParams} />
    </main>
  );
}

const data: ProfileData = JSON.parse(document.getElementById("profile")?.textContent ?? "");
document.title = `${data.title} · Sonde`;
render(
  <AnnotatorContext.Provider value={annotatorOf(data)}>
    <Page data={data} />
  </AnnotatorContext.Provider>,
  document.body.appendChild(document.createElement("div")),
);
