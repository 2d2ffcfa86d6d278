// What charts.js uses of dygraphs, for the type checker.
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
