/** Focusing on a function or library, and hiding one. */
import { useContext } from "preact/hooks";
import { Chip } from "../shared/controls";
import type { SetParams } from "../shared/hooks";
import { AnnotatorContext } from "./Annotated";
import { fileName } from "./functions";
import { shorterNames } from "./names";
import { type Target, targetName } from "./narrow";
import { hiddenTargets } from "./view";

export interface Address {
  params: URLSearchParams;
  setParams: SetParams;
}

function shortName(target: Target): string {
  const name = targetName(target);
  return target.startsWith("library") ? fileName(name) : (shorterNames(name).at(-1) ?? name);
}

export function TargetButtons({ target, params, setParams }: Address & { target: Target }) {
  const hide = [...hiddenTargets(params), target].join("\n");
  const focus = params.get("focus") === target ? "" : (params.get("focus") ?? "");
  const annotator = useContext(AnnotatorContext);
  return (
    <span class="target-buttons">
      {target.startsWith("function") && annotator?.has(targetName(target)) && (
        <button
          type="button"
          class="plain link"
          aria-label={`Source of ${targetName(target)}`}
          title="Show its lines and instructions"
          onClick={() => setParams({ source: targetName(target) })}
        >
          Source
        </button>
      )}
      <button
        type="button"
        class="plain link"
        aria-label={`Focus on ${targetName(target)}`}
        title="Merge all its callees, or all its callers"
        onClick={() => setParams({ focus: target, zoom: "" })}
      >
        Focus
      </button>
      <button
        type="button"
        class="plain link"
        aria-label={`Hide ${targetName(target)}`}
        title="Give its own weight to its callers"
        onClick={() => setParams({ hide, focus, zoom: "" })}
      >
        Hide
      </button>
    </span>
  );
}

/** What narrows the graph. A click undoes it. */
export function TargetChips({ params, setParams }: Address) {
  const focus = params.get("focus");
  const hidden = hiddenTargets(params);
  return (
    <>
      {focus && (
        <Chip
          title={targetName(focus)}
          label={`Focus: ${shortName(focus)}`}
          onRemove={() => setParams({ focus: "", zoom: "" })}
        />
      )}
      {hidden.map((target) => (
        <Chip
          key={target}
          title={targetName(target)}
          label={`Hidden: ${shortName(target)}`}
          onRemove={() =>
            setParams({ hide: hidden.filter((other) => other !== target).join("\n"), zoom: "" })
          }
        />
      ))}
    </>
  );
}
