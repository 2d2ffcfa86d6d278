// What the scripts use of dygraphs, jQuery and DataTables, for the type checker.
declare class Dygraph {
    constructor(element: HTMLElement, rows: (number | null)[][], options: object);
    updateOptions(options: object): void;
    destroy(): void;
    getArea(): {x: number, y: number, w: number, h: number};
    eventToDomCoords(event: MouseEvent): [number, number];
    toDataXCoord(pixels: number): number;
    toDataYCoord(pixels: number): number;
    toDomXCoord(value: number): number;
    toDomYCoord(value: number): number;
}

interface DataTable {
    on(event: string, handler: () => void): void;
    draw(what?: string): void;
    order(): [number, string][];
    order(order: [number, string][]): DataTable;
    page: {(page: number): DataTable, info(): {page: number, pages: number}};
}

declare const jQuery: {
    (element: Element): {DataTable(options: object): DataTable};
    fn: {dataTable: {ext: {
        search: ((settings: unknown, texts: string[], index: number) => boolean)[],
        type: {order: object},
    }}};
};
