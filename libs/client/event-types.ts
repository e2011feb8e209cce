/** What an event of one type must carry. */
export interface EventShape {
  data?: object;
  secrets?: object;
  subject?: object;
  actor?: object;
}

/** Your events by their type: `{ 'order.shipped': { data: { carrier: string } } }`. */
export type EventTypes<Events> = { [Type in keyof Events]: EventShape };

/** Without a declaration, any type and any data. */
export type AnyEvents = Record<string, object>;

/** `Input` for each declared type, with the declared fields that it has in place of its open ones. */
export type Declared<Events, Input> = {
  [Type in keyof Events & string]: Omit<Input, 'type' | keyof Events[Type]> & { type: Type } & Pick<
      Events[Type],
      keyof Events[Type] & keyof Input
    >;
}[keyof Events & string];
