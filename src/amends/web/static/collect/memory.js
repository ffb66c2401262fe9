// What the browser keeps: the rater's name, and a draft until Amends has it. Storage may be off.

function read(place, key) {
  try {
    return JSON.parse(window[place].getItem(`amends ${key}`));
  } catch {
    return null;
  }
}

function write(place, key, value) {
  try {
    if (value === null) window[place].removeItem(`amends ${key}`);
    else window[place].setItem(`amends ${key}`, JSON.stringify(value));
  } catch {
    // The draft is still in the page, and goes to Amends as soon as it answers.
  }
}

export const recall = (key) => read("localStorage", key);
export const remember = (key, value) => write("localStorage", key, value);
export const recallInTab = (key) => read("sessionStorage", key);
export const rememberInTab = (key, value) => write("sessionStorage", key, value);
