// The package wraps little of PDFium, so this calls its C interface. Handles and pointers are numbers.
import { PDFiumLibrary, PDFiumModule } from "@hyzyla/pdfium";
import { lazy } from "../../async.ts";
import { type Contents, damaged, locked } from "./format.ts";

type Module = Awaited<ReturnType<typeof PDFiumModule>>;

const NEEDS_PASSWORD = 4;
const SCRATCH_BYTES = 64;

const loadPdfium = lazy(async () => new Pdfium(await PDFiumModule({})));
const loadLibrary = lazy(() => PDFiumLibrary.init());

export class Pdfium {
  readonly #module: Module;
  /** Where functions write the numbers that they give back. */
  readonly #scratch: number;

  constructor(module: Module) {
    this.#module = module;
    this.#scratch = module.wasmExports.malloc(SCRATCH_BYTES);
    this.call("FPDF_InitLibrary");
  }

  call(name: string, ...values: number[]): number {
    return Reflect.get(this.#module, `_${name}`)(...values);
  }

  /** What `fill` writes, from the address that it is given, or nothing if it fails. */
  numbers(
    Kind: typeof Float32Array | typeof Float64Array | typeof Int32Array,
    length: number,
    fill: (at: number) => number,
  ): number[] {
    return fill(this.#scratch) ? [...new Kind(this.#module.HEAPU8.buffer as ArrayBuffer, this.#scratch, length)] : [];
  }

  /** The UTF-16 text that `fill` writes into a buffer of `size` bytes. */
  text(size: number, fill: (buffer: number) => unknown): string {
    return this.lend(new Uint8Array(size + 2), (buffer) => {
      fill(buffer);
      const text = Buffer.from(this.#module.HEAPU8.buffer, buffer, size).toString("utf16le");
      return text.replaceAll("\0", "").replace(/\r\n?/g, "\n");
    });
  }

  /** For the functions that take a buffer and its size last, and tell the size when they are given none. */
  string(name: string, ...values: number[]): string {
    const size = this.call(name, ...values, 0, 0);
    return this.text(size, (buffer) => this.call(name, ...values, buffer, size));
  }

  /** Copies the bytes into PDFium's memory while `use` runs. */
  lend<T>(bytes: Uint8Array, use: (pointer: number) => T): T {
    const pointer = this.#module.wasmExports.malloc(bytes.length);
    try {
      this.#module.HEAPU8.set(bytes, pointer);
      return use(pointer);
    } finally {
      this.#module.wasmExports.free(pointer);
    }
  }
}

export async function withDocument<T>(bytes: Uint8Array, use: (pdfium: Pdfium, document: number) => T): Promise<T> {
  const pdfium = await loadPdfium();
  return pdfium.lend(bytes, (pointer) => {
    const document = pdfium.call("FPDF_LoadMemDocument", pointer, bytes.length, 0);
    if (!document) throw pdfium.call("FPDF_GetLastError") === NEEDS_PASSWORD ? locked() : damaged();
    try {
      return use(pdfium, document);
    } finally {
      pdfium.call("FPDF_CloseDocument", document);
    }
  });
}

/** A page as a viewer shows it, with its notes and what is filled in. */
export async function showPage(bytes: Uint8Array, number: number): Promise<Contents> {
  const [library, { LONGEST_SIDE, ofPixels }] = await Promise.all([loadLibrary(), import("./image.ts")]);
  const document = await library.loadDocument(bytes).catch((cause: unknown) => {
    throw /password/i.test(String(cause)) ? locked(cause) : damaged(cause);
  });
  try {
    const last = document.getPageCount();
    if (number > last) throw new Error(`there is no page ${number}: its last page is ${last}`);
    document.initializeFormFields();
    const page = document.getPage(number - 1);
    const { originalWidth, originalHeight } = page.getOriginalSize();
    const scale = LONGEST_SIDE / Math.max(originalWidth, originalHeight);
    const { data, width, height } = await page.render({ scale, renderFormFields: true, colorSpace: "RGBA" });
    return await ofPixels(data, width, height);
  } finally {
    document.destroy();
  }
}
