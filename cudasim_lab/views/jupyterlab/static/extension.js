// A JupyterLab extension that needs no build: it imports nothing, so it can be its own container.

(() => {
  const CUDA_CELL = /^(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(?:cuda\b|writefile .*\.cuh?\s)/;
  const CPP = "text/x-c++src";

  function colourCells({ content: notebook, context }) {
    const watched = new WeakSet();

    function colour(cell) {
      if (CUDA_CELL.test(cell.sharedModel.getSource())) cell.mimeType = CPP;
      else if (cell.mimeType === CPP) cell.mimeType = notebook.codeMimetype;
    }

    function watch() {
      for (const cell of context.model.cells) {
        if (cell.type !== "code" || watched.has(cell)) continue;
        watched.add(cell);
        cell.contentChanged.connect(colour);
        // The notebook resets every cell's language when its kernel starts.
        cell.mimeTypeChanged.connect(() => queueMicrotask(() => cell.isDisposed || colour(cell)));
        colour(cell);
      }
    }

    context.model.cells.changed.connect(watch);
    watch();
  }

  // Our pictures are told from other people's by their first bytes, here in base64: the palette of
  // a still picture (sketch.py), and the name of the software in a plot (figure.py).
  const OURS = `img:is([src*="VEX////u8fXV2uPN6+LF"], [src*="WHRTb2Z0d2FyZQBjdWRhc2ltLWxh"])`;
  const PICTURES = `
    [data-jp-theme-light="false"] .jp-RenderedImage ${OURS} { filter: invert(0.93) hue-rotate(180deg); }
    /* In a narrow window it scrolls, since its labels could not be read if it shrank. */
    .jp-RenderedImage ${OURS} { min-width: 600px; }`;

  const plugin = {
    id: "cudasim-lab:plugin",
    autoStart: true,
    activate(app) {
      app.docRegistry.addWidgetExtension("Notebook", { createNew: colourCells });
      document.head.append(Object.assign(document.createElement("style"), { textContent: PICTURES }));
    },
  };

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["cudasim-lab"] = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
})();
