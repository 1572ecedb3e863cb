import { useState } from "react";
import { useLocation } from "wouter";
import { api, type Schemas } from "../../api/client";
import { useAction, useGet } from "../../api/hooks";
import { useCan, useMe } from "../../shell/me";
import { useQueryValues } from "../../ui/address";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { Loaded, Notice, Page } from "../../ui/Page";
import { words } from "../../ui/values";
import { NewAutomation } from "./Dashboard";
import { type Turning, TurningDialog, turnOn } from "./OnSwitch";
import { checkNameIsFree, pageOf } from "./shared";

type Recipe = Schemas["Recipe"];

const titleOf = (recipe: Recipe) => words(recipe.name.replaceAll("-", " "));

export const RecipesPage = () => (
  <Page
    title="Recipes"
    about="Ready-made automations. Try one on sample data, then make it yours."
    actions={<NewAutomation />}
  >
    <Recipes />
  </Page>
);

export function Recipes() {
  const [values, change] = useQueryValues();
  return (
    <Loaded query={useGet("/recipes")}>
      {({ data }) => {
        const chosen = data.find((recipe) => recipe.name === values.get("recipe"));
        return (
          <div className="grid">
            {data.map((recipe) => (
              <button
                key={recipe.name}
                type="button"
                className="card recipe"
                onClick={() => change({ recipe: recipe.name })}
              >
                <strong>{titleOf(recipe)}</strong>
                <span className="quiet">{recipe.description}</span>
              </button>
            ))}
            {chosen && <RecipeDialog recipe={chosen} onClose={() => change({ recipe: null })} />}
          </div>
        );
      }}
    </Loaded>
  );
}

function RecipeDialog({ recipe, onClose }: { recipe: Recipe; onClose: () => void }) {
  const [, go] = useLocation();
  const canManage = useCan("manage_automations");
  const locations = useMe().data?.locations;
  const [location, setLocation] = useState(locations?.[0]);
  const [typed, setTyped] = useState(titleOf(recipe));
  const [turning, setTurning] = useState<Turning>(null);
  const name = typed.trim();
  const proceed = (next: Turning) => (next ? setTurning(next) : go(pageOf(name)));
  const add = useAction(
    async (then: "edit" | "on") => {
      if (!name) throw new Error("Give the automation a name.");
      await checkNameIsFree(name);
      const query = { description: `From the recipe “${titleOf(recipe)}”`, draft: then === "edit" };
      await api.post("/automations", { query, body: { ...recipe.document, name, ...(location && { location }) } });
      then === "edit" ? go(pageOf(name, "/edit")) : proceed(await turnOn(name));
    },
    { quiet: true },
  );
  if (turning) return <TurningDialog name={name} turning={turning} onChange={proceed} />;
  return (
    <Dialog title={titleOf(recipe)} wide onClose={onClose}>
      <div className="stack">
        <p>{recipe.description}</p>
        <Tryout name={recipe.name} />
        {canManage && (
          <footer className="stack dialog-foot">
            {add.error && <Notice tone="bad">{add.error.message}</Notice>}
            <div className="row end recipe-use">
              <Field label="Name">
                <input value={typed} maxLength={100} onChange={(event) => setTyped(event.target.value)} />
              </Field>
              {locations && (
                <Field label="Location">
                  <select value={location} onChange={(event) => setLocation(event.target.value)}>
                    {locations.map((each) => (
                      <option key={each}>{each}</option>
                    ))}
                  </select>
                </Field>
              )}
              <Button busy={add.isPending} onClick={() => add.mutate("edit")}>
                Edit it first
              </Button>
              <Button kind="primary" busy={add.isPending} onClick={() => add.mutate("on")}>
                Turn it on
              </Button>
            </div>
            <small className="quiet">
              Its wording and addresses are samples. Edit them before real customers hear from it.
            </small>
          </footer>
        )}
      </div>
    </Dialog>
  );
}

function Tryout({ name }: { name: string }) {
  return (
    <Loaded query={useGet("/recipes/{name}/tryout", { path: { name } })}>
      {({ description, stories }) => (
        <>
          <Notice>Played on sample customers, with nothing sent. {description}</Notice>
          <div className="stories">
            {[...stories.entries()].map(([number, { about, moments }]) => (
              <section key={number}>
                <h3>{about ?? `Example ${number + 1}`}</h3>
                <ol>
                  {[...moments.entries()].map(([place, { day, text }]) => (
                    <li key={place}>
                      <small className="quiet">{day !== moments[place - 1]?.day && `Day ${day}`}</small>
                      <span>{text}</span>
                    </li>
                  ))}
                </ol>
              </section>
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
}
