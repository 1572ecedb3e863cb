import { api } from "../api/client";
import { queries, useAction } from "../api/hooks";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { Card, Notice } from "../ui/Page";
import logo from "./logo.svg";

export function SignIn() {
  const signIn = useAction(
    (form: FormData) => api.post("/login", { body: { email: form.get("email"), password: form.get("password") } }),
    { quiet: true, after: () => void queries.resetQueries() },
  );
  return (
    <main className="entrance">
      <title>Sign in · Ensue</title>
      <img src={logo} alt="" width={36} height={36} />
      <h1>Sign in to Ensue</h1>
      <Card>
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            signIn.mutate(new FormData(event.currentTarget));
          }}
        >
          <Field label="Email">
            <input name="email" type="email" autoComplete="username" required />
          </Field>
          <Field label="Password">
            <input name="password" type="password" autoComplete="current-password" required />
          </Field>
          {signIn.error && <Notice tone="bad">{signIn.error.message}</Notice>}
          <Button type="submit" kind="primary" busy={signIn.isPending}>
            Sign in
          </Button>
        </form>
      </Card>
      <p className="quiet">
        First time here? Open your invitation, or the link that the server printed when it started.
      </p>
    </main>
  );
}
