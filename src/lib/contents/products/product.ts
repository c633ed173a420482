export interface Product {
  kind: "product";
  bytes: Uint8Array;
  warnings?: string[];
}
