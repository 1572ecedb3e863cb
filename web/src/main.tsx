import "@fontsource-variable/inter/wght.css";
import "./ui/theme.css";
import "./ui/parts.css";
import "./shell/shell.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queries } from "./api/hooks";
import { App } from "./shell/App";

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <Router base="/app">
      <App />
    </Router>
  </QueryClientProvider>,
);
