import { createProgram } from './program.js';

const withSubcommands = (command) => [command, ...command.commands.flatMap(withSubcommands)];
const nameOf = (command) => (command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name());

function helpOf(command) {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}

/** Parses the line as the shell and the program would, and runs nothing. */
async function parse(line) {
  const program = createProgram();
  let reached;
  for (const command of withSubcommands(program)) {
    command.exitOverride();
    if (command.commands.length === 0) command.action(() => void (reached = nameOf(command)));
  }
  const words = line.match(/'[^']*'|\S+/g).map((word) => word.replace(/^'|'$/g, ''));
  await program.parseAsync(words.slice(1), { from: 'user' });
  return reached;
}

it.each(withSubcommands(createProgram()).map((command) => [nameOf(command), command]))(
  '%s --help describes it, with examples that it accepts',
  async (name, command) => {
    expect(command.description()).not.toBe('');
    const [, examples] = helpOf(command).split(/\nExamples?:\n/);
    expect(examples).toBeDefined();
    for (const line of examples.trim().split('\n')) expect(`${await parse(line)} `).toMatch(`${name} `);
  },
);
