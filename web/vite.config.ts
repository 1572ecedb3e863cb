import { defineConfig } from "vite";

export default defineConfig({
  base: "/app/",
  build: { outDir: "../src/ensue/api/static", emptyOutDir: true, assetsInlineLimit: 0 },
  server: { proxy: { "/api": "http://127.0.0.1:8420" } },
});
