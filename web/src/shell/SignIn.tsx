import { focusManager, useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, type Schemas } from "../api/client";
import { queries } from "../api/hooks";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { Card, Notice } from "../ui/Page";
import logo from "./logo.svg";

type Login = Schemas["Login"];

const enter = () => void queries.resetQueries();

export function SignIn() {
  // The password is kept until a workspace is chosen, since entering another takes a sign-in of its own.
  const [choosing, setChoosing] = useState<{ login: Login; opened: Schemas["SignedIn"] }>();
  const signIn = useMutation({
    mutationFn: (body: Login) => api.post("/login", { body }),
    onSuccess: (opened, login) =>
      opened.workspaces.length > 1 && !login.workspace ? setChoosing({ login, opened }) : enter(),
  });
  useEffect(() => {
    // Coming back to the tab would read /me again, and so enter the first workspace before one is chosen.
    focusManager.setFocused(choosing ? false : undefined);
    return () => focusManager.setFocused(undefined);
  }, [choosing]);
  const error = signIn.error && <Notice tone="bad">{signIn.error.message}</Notice>;
  return (
    <main className="entrance">
      <title>Sign in · Ensue</title>
      <img src={logo} alt="" width={36} height={36} />
      <h1>{choosing ? "Choose a workspace" : "Sign in to Ensue"}</h1>
      {choosing ? (
        <Card>
          {choosing.opened.workspaces.map(({ id, name }, index) => (
            <Button
              key={id}
              autoFocus={index === 0}
              busy={signIn.isPending}
              onClick={() =>
                id === choosing.opened.workspace.id ? enter() : signIn.mutate({ ...choosing.login, workspace: id })
              }
            >
              {name}
            </Button>
          ))}
          {error}
        </Card>
      ) : (
        <>
          <Card>
            <form
              className="stack"
              onSubmit={(event) => {
                event.preventDefault();
                const form = new FormData(event.currentTarget);
                signIn.mutate({ email: String(form.get("email")), password: String(form.get("password")) });
              }}
            >
              <Field label="Email">
                <input name="email" type="email" autoComplete="username" required />
              </Field>
              <Field label="Password">
                <input name="password" type="password" autoComplete="current-password" required />
              </Field>
              {error}
              <Button type="submit" kind="primary" busy={signIn.isPending}>
                Sign in
              </Button>
            </form>
          </Card>
          <p className="quiet">
            First time here? Open your invitation, or the link that the server printed when it started.
          </p>
        </>
      )}
    </main>
  );
}
